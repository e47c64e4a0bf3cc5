"""From depth images and odometry to a local memory of the floor."""
