# aws cloudformation deploy --template-file infra/aws.yaml --stack-name adsray \
#     --capabilities CAPABILITY_NAMED_IAM --parameter-overrides Vpc=vpc-... AdminCidr=203.0.113.7/32
AWSTemplateFormatVersion: "2010-09-09"
Description: The bucket, registry, firewall and roles that cluster/aws.yaml needs.

Parameters:
  Vpc:
    Type: AWS::EC2::VPC::Id
  AdminCidr:
    Description: The only addresses that may reach the nodes, and only by SSH.
    Type: String
    AllowedPattern: (\d{1,3}\.){3}\d{1,3}/(1[6-9]|2\d|3[0-2])
    ConstraintDescription: must be a range from /16 to /32
  Ami:
    Description: Ubuntu with the AWS CLI, Docker, NVIDIA's driver and its container toolkit.
    Type: AWS::SSM::Parameter::Value<AWS::EC2::Image::Id>
    Default: /aws/service/deeplearning/ami/x86_64/base-oss-nvidia-driver-gpu-ubuntu-22.04/latest/ami-id

Resources:
  Bucket:
    Type: AWS::S3::Bucket
    DeletionPolicy: Retain
    UpdateReplacePolicy: Retain
    Properties:
      PublicAccessBlockConfiguration:
        BlockPublicAcls: true
        BlockPublicPolicy: true
        IgnorePublicAcls: true
        RestrictPublicBuckets: true
      LifecycleConfiguration:
        Rules:  # A lost spot node leaves its uploads unfinished.
          - Status: Enabled
            AbortIncompleteMultipartUpload: {DaysAfterInitiation: 1}

  Repository:
    Type: AWS::ECR::Repository
    Properties:
      RepositoryName: adsray

  Firewall:
    Type: AWS::EC2::SecurityGroup
    Properties:
      GroupDescription: The nodes of an adsray cluster
      VpcId: !Ref Vpc
      SecurityGroupIngress:
        - {IpProtocol: tcp, FromPort: 22, ToPort: 22, CidrIp: !Ref AdminCidr}

  BetweenNodes:
    Type: AWS::EC2::SecurityGroupIngress
    Properties:
      GroupId: !Ref Firewall
      SourceSecurityGroupId: !Ref Firewall
      IpProtocol: "-1"

  ServePolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: Reads out/.
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Action: "s3:ListBucket", Resource: !GetAtt Bucket.Arn}
          - {Effect: Allow, Action: "s3:GetObject", Resource: !Sub "${Bucket.Arn}/out/*"}

  WorkPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: Reads the bucket and the image, and writes only below out/.
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Action: "s3:ListBucket", Resource: !GetAtt Bucket.Arn}
          - {Effect: Allow, Action: "s3:GetObject", Resource: !Sub "${Bucket.Arn}/*"}
          - Effect: Allow
            Action: ["s3:PutObject", "s3:DeleteObject", "s3:AbortMultipartUpload"]
            Resource: !Sub "${Bucket.Arn}/out/*"
          - {Effect: Allow, Action: "ecr:GetAuthorizationToken", Resource: "*"}
          - Effect: Allow
            Action: ["ecr:BatchGetImage", "ecr:GetDownloadUrlForLayer"]
            Resource: !GetAtt Repository.Arn

  WorkerRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: ec2.amazonaws.com}}]
      ManagedPolicyArns: [!Ref WorkPolicy]

  HeadRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: ec2.amazonaws.com}}]
      ManagedPolicyArns: [!Ref WorkPolicy]
      Policies:
        - PolicyName: autoscaler
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - {Effect: Allow, Action: "ec2:DescribeInstances", Resource: "*"}
              - Sid: StartOnlyThisClustersNodes
                Effect: Allow
                Action: ec2:RunInstances
                Resource: !Sub arn:${AWS::Partition}:ec2:${AWS::Region}:${AWS::AccountId}:instance/*
                Condition: {StringEquals: {"aws:RequestTag/ray-cluster-name": adsray}}
              - Sid: BehindThisFirewall
                Effect: Allow
                Action: ec2:RunInstances
                Resource:
                  - !Sub arn:${AWS::Partition}:ec2:${AWS::Region}:${AWS::AccountId}:security-group/${Firewall}
                  - !Sub arn:${AWS::Partition}:ec2:${AWS::Region}:${AWS::AccountId}:key-pair/*
                  - !Sub arn:${AWS::Partition}:ec2:${AWS::Region}:${AWS::AccountId}:network-interface/*
                  - !Sub arn:${AWS::Partition}:ec2:${AWS::Region}:${AWS::AccountId}:spot-instances-request/*
                  - !Sub arn:${AWS::Partition}:ec2:${AWS::Region}:${AWS::AccountId}:subnet/*
                  - !Sub arn:${AWS::Partition}:ec2:${AWS::Region}:${AWS::AccountId}:volume/*
                  - !Sub arn:${AWS::Partition}:ec2:${AWS::Region}::image/*
              - Sid: TagThemAtTheStart
                Effect: Allow
                Action: ec2:CreateTags
                Resource: !Sub arn:${AWS::Partition}:ec2:${AWS::Region}:${AWS::AccountId}:instance/*
                Condition: {StringEquals: {"ec2:CreateAction": RunInstances}}
              - Sid: TouchNoOthers
                Effect: Allow
                Action: ["ec2:CreateTags", "ec2:TerminateInstances"]
                Resource: !Sub arn:${AWS::Partition}:ec2:${AWS::Region}:${AWS::AccountId}:instance/*
                Condition: {StringEquals: {"aws:ResourceTag/ray-cluster-name": adsray}}
              - {Effect: Allow, Action: "iam:PassRole", Resource: !GetAtt WorkerRole.Arn}
              - Sid: ForTheAccountsFirstSpotInstance
                Effect: Allow
                Action: iam:CreateServiceLinkedRole
                Resource: "*"
                Condition: {StringEquals: {"iam:AWSServiceName": spot.amazonaws.com}}

  HeadProfile:
    Type: AWS::IAM::InstanceProfile
    Properties: {InstanceProfileName: adsray-head, Roles: [!Ref HeadRole]}

  WorkerProfile:
    Type: AWS::IAM::InstanceProfile
    Properties: {InstanceProfileName: adsray-worker, Roles: [!Ref WorkerRole]}

Outputs:
  Bucket: {Value: !Ref Bucket}
  Registry: {Value: !Sub "${AWS::AccountId}.dkr.ecr.${AWS::Region}.${AWS::URLSuffix}"}
  Ami: {Value: !Ref Ami}
  SecurityGroup: {Value: !Ref Firewall}
  WorkPolicy: {Value: !Ref WorkPolicy, Description: For the Kubernetes service account adsray.}
  ServePolicy: {Value: !Ref ServePolicy, Description: For the Kubernetes service account adsray-serve.}
