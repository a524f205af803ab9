package web_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
)

// giveUpAfter only ends a test that would otherwise hang.
const giveUpAfter = 90 * time.Second

// tab is a page in Chromium. Any exception in it fails the test.
type tab struct {
	*testing.T
	ctx context.Context

	mutex    sync.Mutex
	requests []string
}

func openTab(t *testing.T, url string) *tab {
	t.Helper()
	program, err := exec.LookPath("chromium")
	if err != nil && os.Getenv("CI") != "true" {
		t.Skip("chromium is not installed; run .ci/tools/browser")
	}
	ctx, stopWaiting := context.WithTimeout(context.WithoutCancel(t.Context()), giveUpAfter)
	ctx, stopBrowser := chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(program), chromedp.NoSandbox, chromedp.WindowSize(1280, 900), chromedp.WSURLReadTimeout(giveUpAfter),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		// A zone that no test's log has, so that any use of the browser's own would show.
		chromedp.Env("TZ=America/St_Johns"))...)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(func() {
		closeTab()
		stopBrowser()
		stopWaiting()
	})
	b := &tab{T: t, ctx: ctx}
	err = chromedp.Listen(ctx, func(event any) {
		b.mutex.Lock()
		defer b.mutex.Unlock()
		switch event := event.(type) {
		case *network.EventRequestWillBeSent:
			b.requests = append(b.requests, event.Request.URL)
		case *runtime.EventExceptionThrown:
			t.Errorf("the page threw %s", event.ExceptionDetails.Exception.Description)
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	b.do(chromedp.Navigate(url), chromedp.WaitReady(chromedp.CSS("footer")))
	return b
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.Fatal(err)
	}
}

func evaluate[T any](b *tab, format string, args ...any) T {
	b.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](fmt.Sprintf(format, args...)))
	if err != nil {
		b.Fatal(err)
	}
	return value
}

// click scrolls to the middle first, where the toolbar does not cover the element.
func (b *tab) click(selector string) {
	b.Helper()
	b.do(chromedp.WaitVisible(chromedp.CSS(selector)))
	evaluate[bool](b, `document.querySelector(%q).scrollIntoView({block: "center"}), true`, selector)
	b.do(chromedp.Click(chromedp.CSS(selector)))
}

// texts returns what the elements say. The cells of a table's row are joined by |.
func (b *tab) texts(selector string) []string {
	b.Helper()
	return evaluate[[]string](b, `[...document.querySelectorAll(%q)].map(e => [...(e.cells ?? [e])].map(c => c.textContent).join("|"))`, selector)
}

// expect waits until the elements say what is wanted.
func (b *tab) expect(selector string, want ...string) {
	b.Helper()
	got := b.texts(selector)
	for deadline := time.Now().Add(giveUpAfter / 3); !slices.Equal(got, want); got = b.texts(selector) {
		if time.Now().After(deadline) {
			b.Fatalf("%s:\ngot  %q\nwant %q\nerrors: %q", selector, got, want, b.texts(".error"))
		}
		time.Sleep(20 * time.Millisecond)
	}
}
