from fleetcoord.v1 import operations_pb2 as _operations_pb2
from fleetcoord.v1 import sessions_pb2 as _sessions_pb2
from fleetcoord.v1 import transfer_pb2 as _transfer_pb2
from fleetcoord.v1 import views_pb2 as _views_pb2
from google.protobuf import descriptor as _descriptor
from typing import ClassVar as _ClassVar

DESCRIPTOR: _descriptor.FileDescriptor
