// Package daemon is what meshbenchd and meshctl share: the flags that set up a daemon, signals and exit statuses.
package daemon

import (
	"os"

	"github.com/urfave/cli/v3"

	"github.com/meshbenchd/meshbench/server"
)

// Flags returns the flags that fill in c, in a category. Listen is the name of the flag for gRPC over TCP.
func Flags(c *server.Config, listen, category string) []cli.Flag {
	c.Token = os.Getenv("MESHBENCH_TOKEN")
	return []cli.Flag{
		&cli.StringFlag{
			Category:    category,
			Name:        listen,
			Destination: &c.Listen,
			Usage:       "also serve gRPC on TCP at `ADDR`, with the token",
		},
		&cli.StringFlag{
			Category:    category,
			Name:        "http",
			Destination: &c.HTTP,
			DefaultText: server.DefaultHTTP + ", or a free port",
			Usage:       "serve REST, the metrics and the page at `ADDR`, or off",
		},
		&cli.StringSliceFlag{
			Category:    category,
			Name:        "allow-host",
			Destination: &c.AllowHosts,
			Usage:       "accept HTTP requests for the host `NAME`, besides localhost",
		},
		&cli.StringFlag{
			Category:    category,
			Name:        "token-file",
			Destination: &c.TokenFile,
			TakesFile:   true,
			Usage:       "keep the token in `FILE`, which is made if need be",
		},
		&cli.StringFlag{
			Category:    category,
			Name:        "tls-cert",
			Destination: &c.TLSCert,
			TakesFile:   true,
			Usage:       "serve TLS with the certificate in `FILE`",
		},
		&cli.StringFlag{
			Category:    category,
			Name:        "tls-key",
			Destination: &c.TLSKey,
			TakesFile:   true,
			Usage:       "serve TLS with the key in `FILE`",
		},
		&cli.BoolFlag{
			Category:    category,
			Name:        "insecure-no-tls",
			Destination: &c.InsecureNoTLS,
			Usage:       "listen beyond loopback without TLS",
		},
	}
}
