// Package e2e tests the built program: on a pty, under kills, and against real servers.
package e2e
