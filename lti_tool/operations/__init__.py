"""What an operator needs: the doctor, backups, metrics and logs."""
