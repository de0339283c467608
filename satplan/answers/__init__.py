"""The work behind each public function: load, run the engines, replay, and build the result."""
