package suite

import (
	"bufio"
	"cmp"
	"encoding/xml"
	"errors"
	"io"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/charmap"
)

type format int

const (
	unknownFormat format = iota
	junitFormat
	coberturaFormat
	lcovFormat
	profileFormat
)

// formatOf tells a report's format by how it starts.
func formatOf(in *bufio.Reader) format {
	start, _ := in.Peek(4 << 10) // a short file gives what it has
	switch string(regexp.MustCompile(`<testsuite|<coverage|(?m:^SF:)|^mode: `).Find(start)) {
	case "<testsuite":
		return junitFormat
	case "<coverage":
		return coberturaFormat
	case "SF:":
		return lcovFormat
	case "mode: ":
		return profileFormat
	}
	return unknownFormat
}

// eachElement calls f at the start of each element. A file that is cut short or too large is an error.
func eachElement(in io.Reader, f func(*xml.Decoder, xml.StartElement) error) error {
	d := xml.NewDecoder(io.LimitReader(in, maxReportSize))
	d.CharsetReader = func(name string, in io.Reader) (io.Reader, error) {
		if strings.EqualFold(name, "ISO-8859-1") || strings.EqualFold(name, "windows-1252") {
			return charmap.Windows1252.NewDecoder().Reader(in), nil
		}
		return in, nil // readFile has decoded UTF-16, and other bytes that are not UTF-8 are an error
	}
	for {
		token, err := d.Token()
		if start, ok := token.(xml.StartElement); ok {
			err = f(d, start)
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func attribute(e xml.StartElement, name string) string {
	for _, a := range e.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

type junitCase struct {
	Name     string         `xml:"name,attr"`
	Class    string         `xml:"classname,attr"`
	File     string         `xml:"file,attr"`
	Status   string         `xml:"status,attr"`
	Failures []junitProblem `xml:"failure"`
	Errors   []junitProblem `xml:"error"`
	Skipped  *struct{}      `xml:"skipped"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

func (c *collector) junit(in io.Reader, tree fs.FS) error {
	c.saw(JUnit)
	var suite string
	return eachElement(in, func(d *xml.Decoder, e xml.StartElement) error {
		switch e.Name.Local {
		case "testsuite":
			suite = attribute(e, "name")
		case "error", "failure": // of a whole suite
			c.gap(Unexplained)
		case "testcase":
			var one junitCase
			if err := d.DecodeElement(&one, &e); err != nil {
				return err
			}
			t := Test{Runner: JUnit, Suite: cmp.Or(one.Class, suite), Name: one.Name, File: locate(tree, ".", one.File), Status: Passed}
			if strings.HasPrefix(t.Suite, "/") {
				t.Suite = cmp.Or(locate(tree, ".", t.Suite), t.Suite)
			}
			if one.Skipped != nil || slices.Contains([]string{"notrun", "disabled", "skipped"}, one.Status) {
				t.Status = Skipped
			}
			for _, problem := range append(one.Failures, one.Errors...) {
				t.Status, t.Output = Failed, strings.TrimPrefix(problem.Text, problem.Message)
				t.Output = problem.Message + "\n" + t.Output
				if problem.Message == "collection failure" {
					t.Status = Broken
				}
			}
			c.add(t)
		}
		return nil
	})
}
