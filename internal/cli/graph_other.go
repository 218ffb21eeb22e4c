//go:build !darwin

package cli

const pictureViewer = "xdg-open"
