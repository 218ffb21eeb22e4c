package format_test

import (
	"os"
	"strings"
	"testing"

	"example.com/flow/internal/testenv"
)

func docShared(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile(testenv.Shared(t, "data/"+name))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestPublicDocumentsGiveTheTableOfTheirCSV(t *testing.T) {
	const places = "district_id\nlat\nlng\nmaxlat\nmaxlng\nminlat\nminlng\nnev\nterkod\nvarosresz_id"
	const papers = "text\ndate\ninteger integer\nboolean\nfloat\ndatetime"
	for _, c := range []struct{ name, options, csv, body string }{
		{"metl/test_json_source.json", "", "metl/test_csv_source_with_header.csv", places},
		{"metl/test_json_source_list.json", "", "metl/test_csv_source_with_header.csv", places},
		{"metl/test_xml_source.xml", "", "metl/test_csv_source_with_header.csv", places},
		{"metl/test_xls_source_xls.xls", "", "metl/test_csv_source_with_header.csv", places},
		{"metl/test_xls_source_xlsx.xlsx", "", "metl/test_csv_source_with_header.csv", places},
		{"csvkit/testjson.json", "", "csvkit/testjson_converted.csv", papers},
		{"csvkit/testjson_multiline.json", "", "csvkit/testjson_multiline_converted.csv", ""},
		{"csvkit/test.xls", "", "csvkit/testxls_converted.csv", papers},
		{"csvkit/test.xlsx", "", "csvkit/testxlsx_converted.csv", papers},
		{"csvkit/test_skip_lines.xls", "", "csvkit/testxls_converted.csv", papers},
		{"csvkit/test_skip_lines.xlsx", "", "csvkit/testxlsx_converted.csv", papers},
		{"csvkit/sheets.xls", "sheet:data", "csvkit/testxls_converted.csv", papers},
		{"csvkit/sheets.xlsx", "sheet:data", "csvkit/testxlsx_converted.csv", papers},
		{"csvkit/dummy.xls", "", "csvkit/dummy.csv", ""},
		{"csvkit/dummy.xlsx", "", "csvkit/dummy.csv", ""},
	} {
		want, err := docLoad(c.csv, []byte(docShared(t, c.csv)), "", c.body)
		if err != nil {
			t.Fatal(err)
		}
		docCheck(t, c.name, []docCase{{name: strings.ReplaceAll(c.name, "/", " "), content: docShared(t, c.name), options: c.options, body: c.body, want: want.String()}})
	}
}
