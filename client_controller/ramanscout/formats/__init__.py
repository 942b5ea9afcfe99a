"""Own files, vendor readers and exports."""
