"""Item pipelines that write pages to the store."""
