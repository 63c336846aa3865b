"""From features and a model to a result. Every fact about an ad is derived here, once."""
