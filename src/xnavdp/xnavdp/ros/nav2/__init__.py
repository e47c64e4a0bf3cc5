"""What Nav2's clients expect to find. Imported only where `nav2_msgs` is installed."""
