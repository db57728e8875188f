"""Chat back ends, editors, detectors, segmenters and embedders. None knows a benchmark."""
