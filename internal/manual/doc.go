// Package manual tests the project's Markdown pages.
package manual
