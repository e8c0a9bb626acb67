"""The `site` spider and its link extractor."""
