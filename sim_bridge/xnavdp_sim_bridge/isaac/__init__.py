"""The Isaac Lab back end. All but `process` runs in Isaac's own Python."""
