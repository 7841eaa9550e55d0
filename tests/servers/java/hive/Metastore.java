import java.net.InetAddress;
import java.net.ServerSocket;
import org.apache.hadoop.hive.metastore.TUGIBasedProcessor;
import org.apache.thrift.protocol.TBinaryProtocol;
import org.apache.thrift.server.TThreadPoolServer;
import org.apache.thrift.transport.TServerSocket;

/**
 * Serves Hive's request handler at HOST PORT. Hive 2 and 3 cannot be told which address to bind, so
 * their own main is not used. That also leaves out the compactor and other background work.
 */
public final class Metastore {
  private static final int BACKLOG = 512;

  public static void main(String[] args) {
    try {
      serve(InetAddress.getByName(args[0]), Integer.parseInt(args[1]));
    } catch (Throwable failure) {
      // Hive's pool threads would keep a failed JVM alive.
      failure.printStackTrace();
      System.exit(1);
    }
  }

  private static void serve(InetAddress host, int port) throws Exception {
    var socket = new ServerSocket(port, BACKLOG, host);
    var options = new TThreadPoolServer.Args(new TServerSocket(socket));
    options.processor(new TUGIBasedProcessor<>(Release.handler()));
    options.transportFactory(Release.transports());
    options.protocolFactory(new TBinaryProtocol.Factory());
    options.maxWorkerThreads(1000);
    var server = new TThreadPoolServer(options);
    System.out.println("metastore is ready");
    server.serve();
  }
}
