SELECT movies.id, movies.title, movies.release_date AS released,
       movies.vote_count AS votes, movies.vote_average AS rating,
       group_concat(genres.name, ', ' ORDER BY genres.name) AS genres
FROM movies
LEFT JOIN json_each(movies.genre_ids) AS listed
LEFT JOIN genres ON genres.id = listed.value
WHERE movies.vote_count > 0
GROUP BY movies.id
