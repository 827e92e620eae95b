"""What `gpu_report.sh` runs. Outside `inside/`, it needs only the standard library."""
