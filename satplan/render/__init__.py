"""Results as text, JSON and HTML. Text renderers give lines, and the first line is the answer."""
