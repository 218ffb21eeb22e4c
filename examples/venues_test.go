package examples

import "testing"

func TestVenuesInSQLite(t *testing.T) {
	p := copyOf(t, "venues", "python3")
	checkVenues(p, p.sqlite("venues.db"))
}

func TestVenuesInPostgreSQL(t *testing.T) {
	p := copyOf(t, "venues", "python3")
	checkVenues(p, p.postgres())
}

func checkVenues(p *project, db database) {
	where := "--var=DATABASE=" + db.address
	p.build(where)
	p.equal(db.query("SELECT id, name, post_code, latitude, longitude FROM venues WHERE id IN (2, 6, 8) ORDER BY id"),
		"2|Große Bühne|01067|51.05|13.74", "6|Harbour Hall|T12|51.9|-8.47", "8|Floating Stage|211 20||")
	p.equal(db.query("SELECT count(*), count(latitude) FROM venues"), "8|7")
	p.equal(p.read("out/contacts.csv"), "name,city,phone,email",
		"Armazem Velho,Evora,+00 555 0107,tickets@venue7.example",
		"Cafe Du Theatre,Orleans,+00 555 0101,tickets@venue1.example",
		"Floating Stage,Malmo,,info@venue8.example",
		"Grosse Buhne,Dresden,+00 555 0102,info@venue2.example",
		"Harbour Hall,Cork,+00 555 0106,info@venue6.example",
		"Klub Zagiel,Lodz,+00 555 0105,tickets@venue5.example",
		"Rode Scene,Tromso,+00 555 0104,info@venue4.example",
		"Salon Azul,Malaga,+00 555 0103,tickets@venue3.example")
	const firstFiveDays = "artist,plays\nJazz Trio,17\nString Quartet,11\nBrass Band,7\nFolk Duo,3"
	p.equal(p.read("out/artists.csv"), firstFiveDays)

	p.write("prices.csv", p.read("prices_next_day.csv"))
	p.build(where)
	p.equal(p.read("out/changes.csv"), "venue_id,ticket,seats,change",
		"1,12.5,80,unchanged", "2,34.0,640,updated", "3,18.0,150,deleted", "4,22.0,210,unchanged", "5,9.5,120,new")
	p.equal(db.query("SELECT venue_id, CAST(ticket * 100 AS integer) FROM prices ORDER BY 1"), "1|1250", "2|3400", "3|1800", "4|2200", "5|950")

	p.contains(p.build(where, "--var=LAST_DAY=2024-03-07"), "Done (3 steps")
	p.equal(p.read("out/artists.csv"), "artist,plays", "Jazz Trio,22", "String Quartet,16", "Brass Band,13", "Folk Duo,4")
	p.build(where)
	p.equal(p.read("out/artists.csv"), firstFiveDays)
}
