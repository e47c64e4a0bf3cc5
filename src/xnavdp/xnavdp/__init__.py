"""Mapless navigation from depth, odometry and a goal."""
