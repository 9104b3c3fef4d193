"""The code index: search, a map, cited answers and summaries written by agents."""
