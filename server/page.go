package server

import "net/http"

func page() http.Handler { return http.NotFoundHandler() }
