"""What the pages share. `parts`, `timeline` and `transcript` build HTML; `view.show` puts it on a page."""
