// Every reliance on how Streamlit's page works inside. It is put ahead of page.js and of view.js.
// tests/browser/test_internals.py fails when an upgrade breaks one.

const FIELDS = "textarea, [data-testid=stTextInput] input";
const SENDS = ":is([data-testid=stFormSubmitButton], [data-testid=stButton]) button, [data-testid=stChatInputSubmitButton]";
const CHAT_INPUT = "[data-testid=stChatInput]";
const CONNECTION = "data-test-connection-state";
const HOST_CONFIG = "./_stcore/host-config";

// Streamlit follows the browser's history, so another page needs no reload.
function navigate(address) {
  history.pushState(null, "", address);
  dispatchEvent(new PopStateEvent("popstate"));
}

// React hears of a value only through the native setter and an event, and Streamlit takes it on a blur.
function fill(field, text) {
  Object.getOwnPropertyDescriptor(Object.getPrototypeOf(field), "value").set.call(field, text);
  field.dispatchEvent(new Event("input", { bubbles: true }));
  setTimeout(() => field.dispatchEvent(new FocusEvent("focusout", { bubbles: true })), 50);
}
