package report

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"example.com/flow/internal/testenv"
)

// browser is a page in real Chromium. The test fails if the page writes to the console or asks for anything but itself.
type browser struct {
	*testing.T
	ctx context.Context
}

func openInChromium(t *testing.T, file string) browser {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(testenv.Program(t, "chromium")), chromedp.NoSandbox,
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND"), chromedp.WSURLReadTimeout(2*time.Minute))
	ctx, stop := context.WithTimeout(context.Background(), 3*time.Minute)
	t.Cleanup(stop)
	ctx, stop = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(stop)
	ctx, stop = chromedp.NewContext(ctx)
	t.Cleanup(stop)

	var mutex sync.Mutex
	var faults []string
	loads := 0
	err := chromedp.Listen(ctx, func(event any) {
		mutex.Lock()
		defer mutex.Unlock()
		switch event := event.(type) {
		case *network.EventRequestWillBeSent:
			if event.Request.URL == "file://"+file {
				loads++
			} else if !strings.HasPrefix(event.Request.URL, "data:") {
				faults = append(faults, "a request for "+event.Request.URL)
			}
		case *runtime.EventExceptionThrown, *runtime.EventConsoleAPICalled, *log.EventEntryAdded, *page.EventJavascriptDialogOpening:
			text, _ := json.Marshal(event)
			faults = append(faults, string(text))
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		mutex.Lock()
		defer mutex.Unlock()
		if len(faults) > 0 || loads == 0 {
			t.Errorf("the page was loaded %d times, with these faults:\n%s", loads, strings.Join(faults, "\n"))
		}
	})
	b := browser{t, ctx}
	b.do(chromedp.EmulateViewport(1400, 900), chromedp.Navigate("file://"+file))
	return b
}

func (b browser) do(actions ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	if err := chromedp.Do(b.ctx, actions...); err != nil {
		b.Fatal(err)
	}
}

// evaluate waits two frames first, by when the page has answered any event.
func evaluate[T any](b browser, expression string) T {
	b.Helper()
	settled := "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done))).then(() => " + expression + ")"
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](settled, chromedp.EvalAwaitPromise))
	if err != nil {
		b.Fatalf("%s: %v", expression, err)
	}
	return value
}

func (b browser) texts(selector string) []string {
	b.Helper()
	return evaluate[[]string](b, fmt.Sprintf("[...document.querySelectorAll(%q)].map(node => node.textContent)", selector))
}

func (b browser) wantTexts(selector string, want ...string) {
	b.Helper()
	if got := b.texts(selector); len(got)+len(want) > 0 && !reflect.DeepEqual(got, want) {
		b.Errorf("%s:\ngot  %q\nwant %q", selector, got, want)
	}
}

func (b browser) wantWithin(selector string, parts ...string) {
	b.Helper()
	got := strings.Join(b.texts(selector), "\n")
	for _, part := range parts {
		if !strings.Contains(got, part) {
			b.Errorf("%s lacks %q:\n%s", selector, part, got)
		}
	}
}

func (b browser) wantTrue(expression string) {
	b.Helper()
	if !evaluate[bool](b, expression) {
		b.Errorf("false: %s", expression)
	}
}

// click uses the mouse on the first match whose text starts so.
func (b browser) click(selector, text string) {
	b.Helper()
	at := evaluate[[]float64](b, fmt.Sprintf(`{
		const target = [...document.querySelectorAll(%q)].find(node => node.textContent.startsWith(%q));
		target.scrollIntoView({block: "nearest", inline: "nearest"});
		const box = target.getBoundingClientRect();
		return [box.x + box.width / 2, box.y + box.height / 2];
	}`, selector, text))
	b.do(chromedp.MouseClickXY(at[0], at[1]))
}

func (b browser) prefer(scheme string) {
	b.Helper()
	features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
	if _, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features}); err != nil {
		b.Fatal(err)
	}
}

// search types into the search box, in place of what it holds.
func (b browser) search(keys string) {
	b.Helper()
	b.click("#search", "")
	evaluate[bool](b, `!byId("search").select()`)
	b.do(chromedp.KeyEvent(keys))
}
