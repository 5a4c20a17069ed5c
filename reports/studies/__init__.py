"""What a study reads, and the results that it computes from that."""
