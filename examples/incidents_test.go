package examples

import (
	"os"
	"testing"

	"example.com/flow/internal/testenv"
)

func TestIncidentsOnDisk(t *testing.T) {
	p := copyOf(t, "incidents")
	checkIncidents(p)
}

func TestIncidentsOnS3(t *testing.T) {
	p := copyOf(t, "incidents", "curl")
	endpoint, bucket := testenv.Service(t, "FLOW_TEST_S3"), uniqueName()
	s3 := func(path string, args ...string) {
		p.exits(0, "curl", append(args, "-fsS", "--aws-sigv4", "aws:amz:us-east-1:s3", "-u", "test:testtest",
			"-H", "x-amz-content-sha256:UNSIGNED-PAYLOAD", endpoint+"/"+bucket+path)...)
	}
	s3("", "-X", "PUT")
	t.Cleanup(func() { s3("", "-X", "DELETE") })
	for _, name := range []string{"/incidents/2024-01.json", "/incidents/2024-02.json", "/incidents/2024-03.json"} {
		s3(name, "-T", "data"+name)
		t.Cleanup(func() { s3(name, "-X", "DELETE") })
	}
	p.check(os.RemoveAll(p.path("data/incidents")))
	p.env = append(p.env, "AWS_ENDPOINT_URL="+endpoint, "AWS_ACCESS_KEY_ID=test", "AWS_SECRET_ACCESS_KEY=testtest", "AWS_REGION=us-east-1",
		"AWS_EC2_METADATA_DISABLED=true", "AWS_CONFIG_FILE="+os.DevNull, "AWS_SHARED_CREDENTIALS_FILE="+os.DevNull,
		"SOURCE=s3://"+bucket+"/incidents")
	checkIncidents(p)
}

func checkIncidents(p *project) {
	p.build()
	p.equal(p.flow("--query", "SELECT * FROM rates ORDER BY zip"), "zip,incidents,residents,rate", ",3,,",
		"02108,6,4200,14.3", "02109,9,3900,23.1", "02110,5,2100,23.8", "02111,6,7600,7.9", "02113,6,7100,8.5", "02114,5,12400,4.0", "02115,5,,")
	db := p.sqlite("flow.db")
	p.equal(db.query("SELECT name FROM sqlite_schema WHERE type = 'view' ORDER BY 1"), "located", "rates")
	p.equal(db.query("SELECT id, longitude IS NULL FROM incidents WHERE latitude IS NULL ORDER BY 1"), "9|0", "20|1")
	p.hasChart("out/rates.png")

	p.flow("--report=out/report.html")
	p.contains(p.read("out/report.html"), "db:rates", "Incidents for each 10,000 residents.", "02108", "image/png")
}
