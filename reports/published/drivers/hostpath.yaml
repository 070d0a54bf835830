# The default of its --max-volume-size is 1Ti.
tooLargeSize: 2Ti
