"""What the experiments share: their subject, device, progress reports, batching and statistics."""
