package server

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"strings"
)

// signIn lets a browser in. Once the daemon has stopped, anyone can take its port, and with it the page's
// requests and its storage. So the page sends and stores only a pass, which ends with this run of the daemon.
// web/src/signin.ts is the other half.
type signIn struct {
	*Server
	run string // random
}

func (in signIn) sign(words ...string) string {
	mac := hmac.New(sha256.New, []byte(in.token))
	mac.Write([]byte(strings.Join(words, " ")))
	return hex.EncodeToString(mac.Sum(nil))
}

func (in signIn) pass() string { return in.sign("pass", in.httpURL, in.run) }

// prove shows a page that has outlived a daemon that this one has the same token and address, and names the run,
// from which the page works out its new pass. With the address in both, nothing can be relayed from or to
// a daemon at another port.
func (in signIn) prove(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "no-store")
	fmt.Fprint(w, in.run, " ", in.sign("proof", in.httpURL, in.run, r.URL.Query().Get("challenge")))
}

// guard protects the page's own files, which a browser asks for without a header.
//
// The link /?token=TOKEN sets a cookie, and hands the page its pass in the fragment. A browser sends
// cookies to every port of a host, so the cookie opens these files only.
func (in signIn) guard(files http.Handler) http.Handler {
	value := in.sign("files")
	name := "meshbench-" + value[:8]
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		cookie, noCookie := r.Cookie(name)
		switch {
		case same(r.URL.Query().Get("token"), in.token):
			http.SetCookie(
				w,
				&http.Cookie{
					Name:     name,
					Value:    value,
					Path:     "/",
					HttpOnly: true,
					Secure:   r.TLS != nil,
					SameSite: http.SameSiteLaxMode,
				},
			)
			http.Redirect(w, r, "/#pass="+in.pass(), http.StatusSeeOther)
		case noCookie == nil && same(cookie.Value, value), bears(r.Header.Get("Authorization"), in.token):
			files.ServeHTTP(w, r)
		default:
			http.Error(w, "This page needs the daemon's token. Run `meshctl ui` to open it signed in.", http.StatusUnauthorized)
		}
	})
}
