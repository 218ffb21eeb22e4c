package format

// formats lists every format.
func formats() []Format {
	return []Format{
		{Name: "csv", Extensions: []string{".csv"}, Read: readCSV, Write: writeCSV},
		{Name: "tsv", Extensions: []string{".tsv", ".tab"}, Read: readTSV, Write: writeTSV},
		{Name: "fixed", Extensions: []string{".fwf"}, Read: readFixed, Write: writeFixed},
		{Name: "blob", Read: readBlob},
	}
}
