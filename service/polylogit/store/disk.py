from polylogit.disk import disk_errors, replace_file, sync_folder

__all__ = ["disk_errors", "replace_file", "sync_folder"]
