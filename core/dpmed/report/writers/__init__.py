"""A small writer for each format. Each turns the document model into bytes, and keeps users' text as text."""
