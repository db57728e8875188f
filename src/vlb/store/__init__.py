"""Everything that touches the disk or the network: files, images, the cache and downloads."""
