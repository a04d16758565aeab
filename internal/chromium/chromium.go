// Package chromium starts a headless browser with a profile of its own, for chromedp to drive.
package chromium

import (
	"context"
	"os"
	"os/exec"
	"strings"

	"github.com/chromedp/chromedp"

	"github.com/meshbenchd/meshbench/proto/apierr"
)

// programs are the usual names of Chromium and Chrome.
var programs = []string{
	"chromium", "chromium-browser", "google-chrome", "chrome",
	"/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
}

// switches keep the browser from fetching anything by itself, and from slowing a page that no one sees.
const switches = `headless disable-gpu disable-quic disable-dev-shm-usage no-first-run disable-sync
	disable-background-networking disable-component-update disable-background-timer-throttling`

// ownPages are the parts of the browser's frame that are web pages, which it would load for each window, unseen.
const ownPages = "InitialWebUI,PreloadTopChromeWebUI,WebUIOmniboxPopup,WebUIOmniboxAimPopup"

// Start returns the context of an empty tab, and the function that ends the browser. Without a program it
// takes the first of the usual ones.
func Start(program string) (tab context.Context, stop func(), err error) {
	path, err := find(program)
	if err != nil {
		return nil, nil, err
	}
	options := []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(path),
		chromedp.WindowSize(1440, 1000),
		chromedp.Flag("lang", "en-US"),
		chromedp.Flag("disable-features", ownPages),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // it does not start as root with one
	}
	for name := range strings.FieldsSeq(switches) {
		options = append(options, chromedp.Flag(name, true))
	}
	browser, endBrowser := chromedp.NewExecAllocator(context.Background(), options...)
	tab, closeTab := chromedp.NewContext(browser)
	stop = func() {
		closeTab()
		endBrowser()
	}
	if err := chromedp.Do(tab); err != nil {
		stop()
		return nil, nil, apierr.Invalid.Errorf("the browser %s did not start: %w", path, err)
	}
	return tab, stop, nil
}

func find(program string) (string, error) {
	candidates := programs
	if program != "" {
		candidates = []string{program}
	}
	for _, name := range candidates {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", apierr.NotFound.Errorf(
		"there is no program %s; install Chromium or Chrome, or name yours with --chromium", candidates[0])
}
