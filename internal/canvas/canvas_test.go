package canvas

import (
	"bytes"
	"encoding/xml"
	"image/color"
	"image/png"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"example.com/flow/internal/testenv"
)

const label = "Zürich <b> & (Київ) \\"

func red() color.NRGBA { return color.NRGBA{R: 255, A: 255} }

func sample(t *testing.T, format string) []byte {
	c, ok := New(format, 200, 100, label)
	if !ok {
		t.Fatalf("no canvas for %s", format)
	}
	c.Fill(Box{Left: 10, Top: 10, Right: 50, Bottom: 30}.Corners(), red())
	c.Text(Point{X: 10, Y: 70}, label, Style{Size: 14, Color: color.NRGBA{A: 255}})
	var file bytes.Buffer
	if err := c.Finish(&file); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func TestSameDrawingGivesSameBytes(t *testing.T) {
	for _, format := range []string{"png", "svg", "pdf"} {
		if first := sample(t, format); !bytes.Equal(first, sample(t, format)) {
			t.Errorf("two %s files differ", format)
		}
	}
}

func wantSample(t *testing.T, file []byte) {
	t.Helper()
	picture, err := png.Decode(bytes.NewReader(file))
	if err != nil {
		t.Fatal(err)
	}
	at := func(x, y int) color.Color { return color.NRGBAModel.Convert(picture.At(x*Density, y*Density)) }
	if picture.Bounds().Dx() != 200*Density || at(48, 28) != red() || at(52, 28) == red() || at(48, 32) == red() {
		t.Errorf("the box is not where it was drawn, in %v", picture.Bounds())
	}
}

func TestPNG(t *testing.T) { wantSample(t, sample(t, "png")) }

func TestLongLineInPNGHasNoGaps(t *testing.T) {
	c := newPNG(200, 20)
	var points []Point
	for x := range 101 {
		points = append(points, Point{X: float64(2 * x), Y: 10})
	}
	c.Line(points, Pen{Color: red(), Width: 2})
	for x := range 200 * Density {
		if color.NRGBAModel.Convert(c.gg.Image().At(x, 10*Density)) != red() {
			t.Fatalf("there is a gap at pixel %d", x)
		}
	}
}

func TestSVGKeepsText(t *testing.T) {
	var svg struct {
		Texts []string `xml:"text"`
	}
	if err := xml.Unmarshal(sample(t, "svg"), &svg); err != nil || !slices.Equal(svg.Texts, []string{label}) {
		t.Errorf("got %q, %v", svg.Texts, err)
	}
}

func TestPopplerReadsThePDF(t *testing.T) {
	poppler := func(program string, args ...string) []byte {
		command := exec.Command(testenv.Program(t, program), args...)
		command.Stdin = bytes.NewReader(sample(t, "pdf"))
		out, err := command.Output()
		if err != nil {
			t.Fatal(err)
		}
		return out
	}
	if text := string(poppler("pdftotext", "-", "-")); !strings.Contains(text, label) {
		t.Errorf("got %q", text)
	}
	wantSample(t, poppler("pdftoppm", "-png", "-r", "192", "-"))
}

func TestLettersOutsideTheFontGetAStandIn(t *testing.T) {
	if got := Drawable("é\n東"); got != "é □" {
		t.Errorf("got %q", got)
	}
}
