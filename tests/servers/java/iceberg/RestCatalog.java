import java.net.InetSocketAddress;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.apache.iceberg.rest.RESTCatalogAdapter;
import org.apache.iceberg.rest.RESTCatalogServlet;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.servlet.ServletContextHandler;
import org.eclipse.jetty.servlet.ServletHolder;

/** Serves Iceberg's reference REST servlet over a SQLite catalog, given HOST PORT WAREHOUSE. */
public final class RestCatalog {
  public static void main(String[] args) throws Exception {
    var catalog = new JdbcCatalog();
    catalog.setConf(new Configuration());
    catalog.initialize(
        "tarn",
        Map.of(
            "uri", "jdbc:sqlite:catalog.db?synchronous=OFF",
            "warehouse", args[2],
            // With several connections, concurrent commits fail with SQLITE_BUSY.
            "clients", "1",
            // V0 has no views.
            "jdbc.schema-version", "V1"));

    var routes = new ServletContextHandler();
    var servlet = new RESTCatalogServlet(new RESTCatalogAdapter(catalog));
    routes.addServlet(new ServletHolder(servlet), "/*");
    var server = new Server(new InetSocketAddress(args[0], Integer.parseInt(args[1])));
    server.setHandler(routes);
    server.start();
    System.out.println("catalog is ready");
    server.join();
  }
}
