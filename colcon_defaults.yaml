# colcon stops searching at the root package, so name the interface package beneath it too.
build:
  base-paths: [., qoed_msgs]
list:
  base-paths: [., qoed_msgs]
test:
  base-paths: [., qoed_msgs]
