<?xml version="1.0" encoding="UTF-8"?>
<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">
  <url><loc>http://127.0.0.1:8765/</loc></url>
  <url><loc>http://127.0.0.1:8765/kinds/</loc></url>
  <url><loc>http://127.0.0.1:8765/brewing/</loc></url>
  <url><loc>http://127.0.0.1:8765/teaware/</loc></url>
  <url><loc>http://127.0.0.1:8765/history/</loc></url>
  <url><loc>http://127.0.0.1:8765/harvest/</loc></url>
  <url><loc>http://127.0.0.1:8765/notes/</loc></url>
  <url><loc>http://127.0.0.1:8765/products/</loc></url>
  <url><loc>http://127.0.0.1:8765/products/sencha/</loc></url>
  <url><loc>http://127.0.0.1:8765/products/sencha-refill/</loc></url>
  <url><loc>http://127.0.0.1:8765/products/high-mountain-oolong/</loc></url>
  <url><loc>http://127.0.0.1:8765/products/assam/</loc></url>
  <url><loc>http://127.0.0.1:8765/winter-box/</loc></url>
</urlset>
