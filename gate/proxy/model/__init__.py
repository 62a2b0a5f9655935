"""The model proxy: it swaps keys, records, counts cost, injects faults and replays."""
