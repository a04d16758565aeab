// Package apps holds no code. Its tests put clients that others wrote, and the conversations of the
// phone apps, against Meshtastic nodes in a real daemon.
package apps
