summary: A lawful block driver that grows attached volumes, on the controller and then on the node
driver: {}
