"""What the judge is asked, and what code makes of its reply. `sdxs.chat.judging` makes the calls."""
