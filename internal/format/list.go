package format

// formats lists every format.
func formats() []Format {
	return []Format{
		{Name: "csv", Extensions: []string{".csv"}, Read: readCSV, Write: writeCSV},
		{Name: "tsv", Extensions: []string{".tsv", ".tab"}, Read: readTSV, Write: writeTSV},
		{Name: "fixed", Extensions: []string{".fwf"}, Read: readFixed, Write: writeFixed},
		{Name: "json", Extensions: []string{".json"}, Read: readJSON, Write: writeJSON},
		{Name: "jsonl", Extensions: []string{".jsonl", ".ndjson"}, Read: readJSONLines, Write: writeJSONLines},
		{Name: "xml", Extensions: []string{".xml"}, Read: readXML, Write: writeXML},
		{Name: "yaml", Extensions: []string{".yaml", ".yml"}, Read: readYAML, Write: writeYAML},
		{Name: "xlsx", Extensions: []string{".xlsx", ".xlsm"}, Read: readWorkbook, Write: writeXLSX, Binary: true},
		{Name: "xls", Extensions: []string{".xls"}, Read: readWorkbook},
		{Name: "parquet", Extensions: []string{".parquet", ".pq"}, Read: readParquet, Write: writeParquet, Binary: true},
		{Name: "markdown", Extensions: []string{".md", ".markdown"}, Write: writeMarkdown},
		{Name: "html", Extensions: []string{".html", ".htm"}, Write: writeHTML},
		{Name: "blob", Read: readBlob},
	}
}
