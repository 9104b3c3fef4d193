"""Anchors tie memories to code; verdicts say whether that code still holds them."""
