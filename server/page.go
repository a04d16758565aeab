package server

import (
	"net/http"

	"github.com/meshbenchd/meshbench/server/web"
)

// pagePolicy lets the page load its own files and call its own daemon, and nothing else.
// With Trusted Types and no policy for them, the browser refuses to turn any string into markup.
const pagePolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

func page() http.Handler {
	files := http.FileServerFS(web.Files())
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", pagePolicy)
		w.Header().Set("Cross-Origin-Opener-Policy", "same-origin")
		w.Header().Set("Cache-Control", "no-cache") // the next daemon at this address may be another version
		files.ServeHTTP(w, r)
	})
}
