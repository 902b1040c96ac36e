"""The built-in rules. The catalog finds every `@rule` in the modules under here."""
