package cli

const pictureViewer = "open"
