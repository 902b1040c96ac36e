"""The live loop: providers, recovery, tools and oracles. Free of Streamlit and of the store."""
