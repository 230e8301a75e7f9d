package edge

// JA4 is exported for its test.
var JA4 = ja4
